"""What the property tests draw from."""

from hypothesis import strategies as st

_AWKWARD = "ab =:#!\\\"'$`{}\t\n\r\x00\x7f\x85é日😀\u2028u0"
_TRIMMED = "".join(map(chr, range(33))).replace("\r", "").replace("\n", "")

spark_keys = st.text(_AWKWARD, max_size=6).map("spark.".__add__)
spark_values = st.text(_AWKWARD, max_size=12).map(lambda value: value.strip(_TRIMMED))

_lines = st.one_of(
    st.sampled_from([b"", b"  ", b"# a comment \\", b"! another", b"# caf\xe9", b"\t# spark.a=1"]),
    st.builds(
        lambda *parts: b"".join(parts),
        st.sampled_from([b"spark.a", b"  spark.b", b"spark.", b"spark.c\\ d", b"other"]),
        st.sampled_from([b"=", b" ", b" = ", b":", b"\t", b"==", b""]),
        st.sampled_from(
            [b"", b"1", b"x y ", b"caf\xe9", b"\xc3\xa9", b"a\\\\", b"a,\\", b"\\u0020x", b"#x", b"C:\\tmp"]
        ),
    ),
)


@st.composite
def properties_files(draw):
    """A user's file: any line ends and separators, bytes that are not UTF-8, and perhaps no final line end."""
    newline = draw(st.sampled_from([b"\n", b"\r\n", b"\r"]))
    return newline.join(draw(st.lists(_lines, max_size=6))) + draw(st.sampled_from([b"", newline]))
