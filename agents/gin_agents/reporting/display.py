"""Let results show themselves, in a terminal and in a notebook."""

from gin_agents.reporting.blocks import Block


class Displayed:
    """A subclass lists its blocks. As a dataclass, it needs `repr=False`. This is internal."""

    def text_blocks(self) -> list[Block]:
        raise NotImplementedError

    def page_blocks(self) -> list[Block]:
        return self.text_blocks()

    def __repr__(self) -> str:
        from gin_agents.reporting.terminal import as_text  # late, as it needs rich

        return as_text(self.text_blocks()).rstrip()

    def _repr_html_(self) -> str:
        from gin_agents.reporting.pages import notebook_html

        return notebook_html(self.page_blocks())
