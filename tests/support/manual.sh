# shellcheck shell=bash
# blocks LANGUAGE PAGE: prints the code of that language in a page of the manual, and fails if there is none.
blocks() {
    awk -v fence="\`\`\`$1" '/^```$/ { inside = 0 } inside; $0 == fence { inside = found = 1 } END { exit !found }' "$2"
}
