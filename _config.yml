title: Do DNCs require more planning steps?
author: the DNC companion's maintainers
copyright: "2027"
only_build_toc_files: true
execute:
  execute_notebooks: "off" # papermill has run them
parse:
  myst_enable_extensions: [amsmath, dollarmath, colon_fence]
sphinx:
  recursive_update: true
  extra_extensions: [sphinx-mathjax-offline]
  config:
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    html_theme_options:
      navbar_persistent: [] # or the sidebar's button does nothing on phones
