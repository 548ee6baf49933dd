"""Our extension, and not the paper's model: a controller whose weights are shared by all labels."""
