# shellcheck shell=bash
# The checks of the built-in page's JavaScript.

check_page_types() {
    tsc --project daemon/web
}

check_page_style() {
    # A Node.js that is not Debian's does not look there by itself.
    NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 daemon/web/page
}
