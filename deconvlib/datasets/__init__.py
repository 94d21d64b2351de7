"""The real data used in the book. The package's CREDITS.md says where each set comes from."""

from importlib import resources
from typing import Any

import pandas as pd

CHROMOSOME_LENGTHS = {"chr16": 90_354_753, "chr20": 63_025_520, "chr22": 51_304_566}  # on hg19
_BED = {0: "chrom", 1: "start", 2: "end"}
_STRANDED_BED = {**_BED, 5: "strand"}


def h3k9me3_peaks() -> pd.DataFrame:
    """ChIP-seq peaks of a mark of silent chromatin on chr16, with the position of each summit.

    >>> h3k9me3_peaks().shape
    (925, 4)
    """
    columns = {**_BED, 9: "summit"}
    peaks = _bed("H3K9me3_ENCFF065FJK.hg19.chr16.narrowPeak", columns)
    return peaks.assign(summit=peaks["start"] + peaks["summit"])


def h3k4me3_offsets() -> pd.DataFrame:
    """Peaks of a promoter mark: width, and offsets of midpoint and summit from a start site, in bp.

    >>> list(h3k4me3_offsets().columns)
    ['chrom', 'midpoint_offset', 'width', 'summit_offset']
    """
    return _read("H3K4me3_around_TSS.hg19.csv")


def g4_motifs() -> pd.DataFrame:
    """Predicted G-quadruplex motifs on chr20.

    >>> len(g4_motifs())
    11069
    """
    return _bed("G4_motifs.hg19.chr20.bed", _STRANDED_BED)


def start_sites() -> pd.DataFrame:
    """One transcription start site for each protein-coding gene on chr20.

    >>> len(start_sites())
    554
    """
    return _bed("TSS.hg19.chr20.bed", _STRANDED_BED)


def ctcf_fragments() -> pd.DataFrame:
    """Paired-end ChIP-seq fragments for the protein CTCF on chr22, from end to end.

    >>> ctcf_fragments().shape
    (49622, 3)
    """
    return _bed("CTCF_fragments.hg19.chr22.bed", _BED)


def ctcf_motifs() -> pd.DataFrame:
    """Matches to CTCF's motif on chr22, found from the sequence alone. Not all are bound.

    >>> len(ctcf_motifs())
    917
    """
    return _bed("CTCF_motifs.hg19.chr22.bed", _STRANDED_BED)


def nuclear_pore() -> pd.DataFrame:
    """dSTORM localisations of gp210 in one nuclear pore, in nm. A molecule may be seen repeatedly.

    >>> list(nuclear_pore().columns)
    ['position_x', 'position_y', 'frame', 'intensity']
    """
    return _read("npc_gp210_one_pore.csv")


def compass_turn() -> pd.DataFrame:
    """Raw magnetometer readings over one turn, which trace a slightly elliptical ring.

    >>> list(compass_turn().columns)
    ['time_us', 'mag_x', 'mag_y', 'mag_z']
    """
    return _read("yei_compass_turn.csv")


def _bed(name: str, columns: dict[int, str]) -> pd.DataFrame:
    return _read(name, sep="\t", header=None, usecols=list(columns)).rename(columns=columns)


def _read(name: str, **options: Any) -> pd.DataFrame:
    with (resources.files(__name__) / f"{name}.gz").open("rb") as file:
        return pd.read_csv(file, compression="gzip", **options)
