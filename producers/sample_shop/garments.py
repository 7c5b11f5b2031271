"""The cut of each garment, on a sheet 100 wide and 125 high. Only the left half is given."""

from dataclasses import dataclass

Point = tuple[float, float]
Line = tuple[Point, ...]


def _line(points: str) -> Line:
    return tuple((float(x), float(y)) for x, y in (point.split(",") for point in points.split()))


@dataclass(frozen=True)
class Garment:
    name: str
    category: str
    price: int
    outline: Line
    """From the middle of the top edge, round the left side, to the middle of the bottom edge."""
    seams: tuple[Line, ...]
    front_seams: tuple[Line, ...] = ()
    back_seams: tuple[Line, ...] = ()
    opening: Line = ()
    """Where the inside shows from the front."""
    buttons: tuple[float, ...] = ()
    """Their heights, on the middle line."""


def _garment(
    name: str,
    category: str,
    price: int,
    outline: str,
    seams: str,
    front: str = "",
    back: str = "",
    opening: str = "",
    buttons: tuple[float, ...] = (),
) -> Garment:
    both, in_front, behind = (
        tuple(_line(line) for line in lines.split("/") if line) for lines in (seams, front, back)
    )
    return Garment(name, category, price, _line(outline), both, in_front, behind, _line(opening), buttons)


GARMENTS = (
    _garment(
        "T-Shirt",
        "T-shirts",
        24,
        outline="50,25 44,24.5 40,22 24,28 19,33 8,51 21,58 27,48 28,72 26,101 38,103 50,103",
        seams="24,28 27,38 27,48 / 9.5,48.5 22.5,55.5 / 26.2,98 38,100 50,100",
        front="38,23 40,30 45,34 50,35",
        back="38,23 43,27 50,27.5",
        opening="50,26.5 44,26 40.5,23 42,29 46,32 50,32.7",
    ),
    _garment(
        "Dress",
        "Dresses",
        79,
        outline="50,14 45,13 42,9 35,11 36,21 33,29 37,47 28,70 17,111 32,116 50,117",
        seams="37,47 43,48.5 50,49 / 36,50 43,52 50,52.5 / 41,53 35,82 30,115 / 47,53 45,85 43,116",
        front="36,24 41,33 42,48",
        back="50,14 50,49",
        opening="50,15 45,14 42.3,10 43,18 50,27",
    ),
    _garment(
        "Trousers",
        "Trousers",
        69,
        outline="50,11 33,10 29,28 28,42 29,76 29,116 43,116 46,76 49,46 50,44",
        seams="32,14.5 50,15.5 / 29,112 43.3,112 / 38,10.5 38,15 / 38,34 37,76 36,112",
        front="39,15 37,22 30.5,25 / 50,15 50,44",
        back="35,22 45,22.5 45,31 40,34 35,31 35,22 / 50,15 50,44",
        buttons=(13.2,),
    ),
    _garment(
        "Hoodie",
        "Hoodies",
        59,
        outline="50,11 42,12 37,18 36,28 23,33 17,44 10,74 9,98 18,99 21,76 27,55 27,94 29,104 50,105",
        seams="23,33 27,44 27,55 / 9.2,92 18.8,93 / 27.5,97 50,98.5",
        front="36,28 42,35 50,38 / 46,37 45,48 45.6,56 / 50,73 39,73 37,82 33,86 34,93 50,93",
        back="36,28 39,39 45,45 50,46 / 50,11 50,46",
        opening="50,16 44,17 41,22 43,30 50,36",
    ),
    _garment(
        "Skirt",
        "Skirts",
        49,
        outline="50,29 34,28 33,34 26,53 14,94 30,99 50,100",
        seams="33,34 50,35 / 37,35 30,66 23,97 / 42,35 38,66 34,99 / 47,35 46,66 45,100",
        back="50,29 50,54",
        buttons=(32, 44, 56, 68, 80, 92),
    ),
    _garment(
        "Shirt",
        "Shirts",
        54,
        outline="50,18 42,17 40,23 25,28 19,38 12,68 9,95 17,96 22,70 28,50 29,76 27,100 38,106 50,107",
        seams="25,28 28,39 28,50 / 9.7,89 18.3,90",
        front="40,23 42,34 50,28 / 48,30 48,107 / 33,44 43,44 43,54 38,56 33,54 33,44",
        back="40,23 50,24 / 27,35 50,36 / 47,36 47,60",
        opening="50,20 43,19 45,24 50,28",
        buttons=(34, 46, 58, 70, 82, 94),
    ),
    _garment(
        "Coat",
        "Coats",
        159,
        outline="50,9 42,8 39,14 26,18 20,28 14,56 12,82 21,83 25,58 30,40 32,57 24,116 37,118 50,118",
        seams="26,18 30,29 30,40 / 12.4,76 22,77 / 31.7,55 50,56 / 31.4,60 50,61",
        front="39,14 36,23 41,24 38,28 50,45 50,118 / 32,72 42,73 42,76 31.6,75 32,72",
        back="39,14 50,15.5 / 50,15.5 50,118 / 29,31 50,35",
        opening="50,11 43,10 44,21 50,38",
        buttons=(49, 67, 80),
    ),
    _garment(
        "Shorts",
        "Shorts",
        39,
        outline="50,33 27,32 22,52 15,88 44,94 49,71 50,69",
        seams="25.6,38 50,39.5 / 16,83 45,89 / 35,32.5 35,38.5",
        front="35,39 32,49 22,54 / 50,39 50,69",
        back="29,47 43,48 42,59 35,62 28,58 29,47 / 50,39 50,69",
        buttons=(36.3,),
    ),
)
