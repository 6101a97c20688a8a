"""The paper's nested LSTM, whose cell state is itself an LSTM."""

from app.analysis.control.networks.fitting import NetworkDesign, network_method

NLSTM = network_method(
    "A nested LSTM on a window of the selected components",
    NetworkDesign(
        "nlstm",
        layers=2,
        searched_layers=[1, 2, 3],
        epochs=100,
        batch_size=32,
        is_recurrent=True,
        fast_units=96,
        fast_rate=2.5e-3,
    ),
)
