#!/bin/sh
# Runs the test files through CTest, then counts the tests in them. A file that crashes counts as one failure.
#
#     run_tests.sh BUILD [CTEST_OPTION...]
set -eu

cd "$1"
shift
status=0
ctest --output-on-failure --no-tests=error "$@" || status=$?
awk '
    /^[0-9]+\/[0-9]+ Testing: / { failed_before = failed }
    /^[0-9]+ passed, [0-9]+ failed$/ { passed += $1; failed += $3 }
    /^\[       OK \]/ { passed++ }
    /^Test (Failed\.|Fail Reason:)/ && failed == failed_before { failed++ }
    END { printf "%d passed, %d failed\n", passed, failed }
' Testing/Temporary/LastTest.log
exit $status
