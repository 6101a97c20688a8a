from tests.support.calls import ok


def test_the_summary_adds_up_each_currency_and_scale_apart(client):
    assert ok(client.get("/cost-summary")) == {"years": [], "work_types": [], "scales": []}
    records = "2021,0.25,EUR,deck\n2020,100.5,EUR,\n2020,9,EUR,deck\n2020,7,USD,bearings\n"
    records = "year,cost,currency,work_type,deck_area_m2\n" + records.replace("\n", ",1\n")
    ok(client.post("/cost-records", content=records))
    inspections = "a,2019,7,nbi\na,2021,6,nbi\nb,2020,5,nbi\nb,2022,2,best=1 poor=3 worst=4\n"
    ok(client.post("/inspections", content=f"bridge,year,condition,condition_scale\n{inspections}"))
    summary = ok(client.get("/cost-summary"))
    years, scales = ([tuple(row.values()) for row in summary[name]] for name in ("years", "scales"))
    assert years == [("EUR", 2020, 2, 109.5), ("EUR", 2021, 1, 0.25), ("USD", 2020, 1, 7)]
    assert summary["work_types"] == ["bearings", "deck"]
    assert scales == [("nbi", 3, 2, 2019, 2021), ("best=1 poor=3 worst=4", 1, 1, 2022, 2022)]
