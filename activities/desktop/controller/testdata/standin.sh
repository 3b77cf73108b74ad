#!/bin/sh
# Stands in for osascript, pbcopy, pbpaste and ioreg, by the name that it is linked under.
# Its state is in files beside the link. A file named at-N is run at the Nth call, before the answer.
cd "${0%/*}" || exit 2
call=${0##*/}
[ "$call" = osascript ] && call=$2
read -r count <count
count=$((count + 1))
echo "$count" >count
echo "$call" >>calls
echo "$*" >>arguments
[ -f "at-$count" ] && . "./at-$count"
case $call in
pbcopy) [ "$LANG" = en_US.UTF-8 ] && cat >clipboard ;;
pbpaste) cat clipboard ;;
paste-name | paste-text) cat clipboard >"$call" ;;
ioreg | running | front | focus | title | accessibility) cat "$call.answer" ;;
esac
