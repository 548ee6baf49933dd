title: Do DNCs require more planning steps?
author: the DNC companion's maintainers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, _executed, _offered]
bibtex_bibfiles: [references.bib]
execute:
  execute_notebooks: "off" # papermill has run them
parse:
  myst_enable_extensions: [amsmath, attrs_block, colon_fence, dollarmath]
latex:
  use_jupyterbook_latex: false
sphinx:
  recursive_update: true
  config:
    # In place of Jupyter Book's own list, whose Thebe logs an error on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments # Jupyter Book sets its options
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinxcontrib.bibtex
      - sphinx-mathjax-offline
      - publishing.search
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    html_extra_path: [_offered]
    html_context:
      default_mode: auto # or the theme logs an error
    html_copy_source: false
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    numfig: false # figures have the paper's numbers
    html_theme_options:
      navbar_persistent: [] # or the sidebar's button does nothing on phones
      use_download_button: false # each page links its own notebook
