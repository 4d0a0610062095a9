# shellcheck shell=sh
# compare.sh FOLDER STATUS COMMAND...: with FOLDER on its path, the command must exit with STATUS and print quoted.txt.
PATH=$1:$PATH
wanted=$2
shift 2
"$@" > printed.txt
status=$?
echo "exit status $status, and $wanted is wanted"
diff -u quoted.txt printed.txt && test "$status" = "$wanted"
