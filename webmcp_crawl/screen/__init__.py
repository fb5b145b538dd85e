"""Reading a page and its code without a browser, to decide whether it needs one."""
