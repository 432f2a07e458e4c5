"""GIF's LZW compression of an image that is nearly all transparent.

A frame that moves a marker in one corner and a clock in another spans the whole slide. A general encoder
visits every pixel between them; this one steps over each transparent gap with a few codes.
"""

import numpy as np
from PIL import Image

from isoloss.export.palette import TRANSPARENT

# Codes below 256 are palette indices. The table of strings holds 4096 codes, and is then cleared.
CLEAR, END, FIRST_STRING, TABLE_SIZE = 256, 257, 258, 4096
# The n-th code after a clear is as wide as the largest code that the table then holds.
CODE_WIDTHS = np.frexp(np.arange(END, TABLE_SIZE))[1].astype(np.int64)
BLOCK_BYTES = 255

# Above this share of visible pixels, Pillow's compiled encoder is the quicker.
SPARSE_SHARE = 0.03


def compress(positions: np.ndarray, indices: np.ndarray, width: int, height: int) -> bytes:
    """The data blocks of a transparent image with `indices` at increasing flat `positions`."""
    if len(positions) > SPARSE_SHARE * width * height:
        image = np.full(height * width, TRANSPARENT, np.uint8)
        image[positions] = indices
        return Image.fromarray(image.reshape(height, width)).tobytes("gif", "L")
    gaps = np.diff(positions, prepend=-1, append=width * height) - 1
    data = _pack(_codes(gaps.tolist(), indices.tolist()))
    blocks = (data[start : start + BLOCK_BYTES] for start in range(0, len(data), BLOCK_BYTES))
    return b"".join(bytes([len(block)]) + block for block in blocks)


def _codes(gaps: list[int], indices: list[int]) -> list[int]:
    """Codes for gaps[0] transparent pixels, indices[0], gaps[1] transparent pixels, and so on to gaps[-1].

    Each code that is sent defines the next entry of the table: its own string and the pixel that follows.
    Only the entries that are all transparent or all visible are remembered.
    """
    codes = [CLEAR]
    send = codes.append
    entry = FIRST_STRING
    strings: dict[int, int] = {}  # a visible string's code and one more index -> the longer string's code
    runs = [CLEAR, TRANSPARENT]  # runs[n] is the code of n transparent pixels; runs[0] is never sent
    longest = 1
    current = None  # the code of the visible string being matched
    for gap, index in zip(gaps, [*indices, END], strict=True):
        if current is not None:
            if not gap:
                key = current << 9 | index
                if key in strings:
                    current = strings[key]
                    continue
                strings[key] = entry
            send(current)
            entry += 1
        while gap or entry == TABLE_SIZE:
            if entry == TABLE_SIZE:
                send(CLEAR)
                entry, strings, runs, longest = FIRST_STRING, {}, runs[:2], 1
                continue
            if gap > longest:
                send(runs[longest])
                gap -= longest
                runs.append(entry)
                longest += 1
            else:
                send(runs[gap])
                gap = 0
            entry += 1
        current = index
    send(END)
    return codes


def _pack(codes: list[int]) -> bytes:
    """Pack codes of growing width, lowest bit first."""
    widths = np.concatenate([CODE_WIDTHS[:1], np.resize(CODE_WIDTHS, len(codes) - 1)])
    ends = np.cumsum(widths)
    starts = ends - widths
    # Codes share no bits, so adding them up merges them. Each lies within two 16-bit words.
    words = np.bincount(starts >> 4, np.array(codes, np.int64) << (starts & 15), (ends[-1] >> 4) + 2)
    spread = words.astype(np.uint32)
    spread[1:] |= spread[:-1] >> 16
    return spread.astype("<u2").tobytes()[: (ends[-1] + 7) // 8]
