"""Data sets: reading, auditing, simulating and downloading them."""

from ddcnn.data.auditing import Audit, audit
from ddcnn.data.dataset import Dataset, Entry
from ddcnn.data.manifest import is_manifest
from ddcnn.data.reading import find_recordings, read_dataset
from ddcnn.data.summary import Summary

__all__ = [
    "Audit",
    "Dataset",
    "Entry",
    "Summary",
    "audit",
    "find_recordings",
    "is_manifest",
    "read_dataset",
]
