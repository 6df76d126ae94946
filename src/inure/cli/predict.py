import inure
from inure.cli import options, output


def predict(
    model: options.Model,
    data: options.Unlabelled,
    rows: options.Rows = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Print a label and its probability for each text."""
    records = inure.predict(
        model, data, rows=rows, text=text, text_pair=text_pair, encoding=encoding, device=device
    )
    output.print_lines(records, "Predicting")
