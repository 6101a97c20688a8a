// Follows charts.js in a report's one script.
for (const data of document.querySelectorAll("script[type='application/json']")) {
  data.replaceWith(chart(JSON.parse(data.textContent)));
}
