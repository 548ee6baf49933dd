"""A Sphinx extension that keeps code out of the site's search, where it would crowd out the prose."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder


class ProseIndexer(StandaloneHTMLBuilder):
    def index_page(self, pagename: str, doctree: nodes.document, title: str) -> None:
        prose = doctree.deepcopy()
        for code in list(prose.findall(nodes.literal_block)):
            code.parent.remove(code)
        super().index_page(pagename, prose, title)


def setup(app: Sphinx) -> None:
    app.add_builder(ProseIndexer, override=True)
