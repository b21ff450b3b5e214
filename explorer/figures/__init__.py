"""The page as an audience sees it: the sliders of Presenting and of figures, and the saved web page."""
