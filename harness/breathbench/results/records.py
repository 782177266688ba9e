"""Tables as CSV or JSON, for programs and spreadsheets."""

import json

import pandas as pd

from breathbench.files import escaping


def format_records(frame: pd.DataFrame, format: str) -> str:
    """Any frame as `json` or `csv`, at full precision. Undefined is null, or an empty cell."""
    if format == "json":
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
        return json.dumps(records, indent=1) + "\n"
    text = {
        str(name): frame[name].map(lambda v: escaping.to_cell(v) if isinstance(v, str) else v)
        for name in frame.select_dtypes(exclude=["number", "bool"])
    }
    headers = [escaping.to_cell(str(name)) for name in frame]
    return frame.assign(**text).to_csv(index=False, header=headers, lineterminator="\n")
