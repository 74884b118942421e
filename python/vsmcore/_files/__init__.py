"""Reading and writing bytes: local or remote, compressed or not, and never half a file."""

from vsmcore._files.checks import check_outputs, files_named_by
from vsmcore._files.compression import COMPRESSED_START, compressed
from vsmcore._files.listing import objects_named_by
from vsmcore._files.names import (
    HUB_PREFIX,
    STANDARD_INPUT,
    PathLike,
    Span,
    absolute_path,
    compression_of,
    display_name,
    file_errors,
    is_folder,
    is_on_hub,
    is_remote,
    joined,
    local_path,
    suffix_of,
    uncompressed_name,
    with_suffix,
)
from vsmcore._files.opening import can_be_mapped, exists, open_stored
from vsmcore._files.reading import BLOCK_BYTES, head_of, read_blocks, size_of
from vsmcore._files.writing import check_writable, is_pipe_or_device, start_flushing, write_whole

__all__ = [
    "BLOCK_BYTES",
    "COMPRESSED_START",
    "HUB_PREFIX",
    "STANDARD_INPUT",
    "PathLike",
    "Span",
    "absolute_path",
    "can_be_mapped",
    "check_outputs",
    "check_writable",
    "compressed",
    "compression_of",
    "display_name",
    "exists",
    "file_errors",
    "files_named_by",
    "head_of",
    "is_folder",
    "is_on_hub",
    "is_pipe_or_device",
    "is_remote",
    "joined",
    "local_path",
    "objects_named_by",
    "open_stored",
    "read_blocks",
    "size_of",
    "start_flushing",
    "suffix_of",
    "uncompressed_name",
    "with_suffix",
    "write_whole",
]
