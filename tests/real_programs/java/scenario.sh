# shellcheck shell=bash disable=SC2034
needs=(java javac)
expect='JavaMain|JVM_'
prepare() { javac Churn.java; }
run() { java -Xmx64m Churn; }
