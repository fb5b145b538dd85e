"""Getting what the scanner needs, once: the browser and the text model. A scan never does this."""
