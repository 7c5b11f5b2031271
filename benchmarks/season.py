"""Measures seasonality: `python -m benchmarks.season DATA [quality|speed]`.

Each figure comes from the fit that `season fit` stores and the scorer that the stream and `season show` run.
"""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from benchmarks.season_shop import last_year, rows, simulate
from consumers.season.curves import Floats, shares
from consumers.season.evidence import week_of_year
from consumers.season.fit import fit
from consumers.season.history import week_of
from consumers.season.scorer import SeasonScorer
from pipeline.scoring.scorer import Event, Subject
from schemas import tables
from schemas.season import SeasonScore

Looks = Mapping[str, tuple[NDArray[np.float32], dict[str, list[str]]]]
