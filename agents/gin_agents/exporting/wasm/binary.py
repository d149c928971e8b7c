"""Handle as much of WebAssembly's binary format as it takes to add data to a module."""

from collections.abc import Iterator

_HEADER_SIZE = 8
_PAGE = 1 << 16
_CUSTOM = 0
_MEMORY = 5
_DATA = 11
_DATA_COUNT = 12


def _number(value: int) -> bytes:
    """Encode as LEB128, with the top bit of the last group left clear, so that it reads the same signed or unsigned."""
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length() + 1, 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def _read_number(data: bytes, at: int) -> tuple[int, int]:
    """Return (the number, where it ends)."""
    end = next(index for index in range(at, len(data)) if data[index] < 0x80) + 1
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[at:end])), end


def _sections(module: bytes) -> Iterator[tuple[int, bytes]]:
    at = _HEADER_SIZE
    while at < len(module):
        size, start = _read_number(module, at + 1)
        yield module[at], module[start : start + size]
        at = start + size


def _section(kind: int, content: bytes) -> bytes:
    return bytes([kind]) + _number(len(content)) + content


def custom_section(name: str, content: bytes) -> bytes:
    return _section(_CUSTOM, _number(len(name)) + name.encode() + content)


def with_data(module: bytes, address: int, data: bytes) -> bytes:
    """Return the module with `data` at `address` of its memory, which grows to hold it."""
    parts = [module[:_HEADER_SIZE]]
    for kind, content in _sections(module):
        if kind == _MEMORY:  # one memory, with no maximum
            content = b"\x01\x00" + _number((address + len(data)) // _PAGE + 1)
        elif kind in (_DATA, _DATA_COUNT):
            count, end = _read_number(content, 0)
            segment = b"\x00\x41" + _number(address) + b"\x0b" + _number(len(data)) + data  # i32.const ADDRESS, end
            content = _number(count + 1) + content[end:] + (segment if kind == _DATA else b"")
        parts.append(_section(kind, content))
    return b"".join(parts)
