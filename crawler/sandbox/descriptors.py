"""How a parser process is given a temporary file, which has no name so that no kill leaves it."""


class DescriptorPath(str):
    """The path to an open file that has no name. As a call's argument, it takes the file along.

    A call can have one.
    """

    __slots__ = ()

    @classmethod
    def of(cls, descriptor: int) -> "DescriptorPath":
        return cls(f"/dev/fd/{descriptor}")

    @property
    def descriptor(self) -> int:
        return int(self.rpartition("/")[2])
