#!/bin/sh
# Installs the Python clients and frameworks from conda-forge. Two environments, since conda-forge's LangGraph
# needs an Agents SDK too old to test.
set -eu
cd "$(dirname "$0")"

install() {
  name=$1
  shift
  [ -x ".python/$name/bin/python" ] || micromamba create --quiet --yes --no-pyc --prefix "$PWD/.python/$name" --override-channels -c conda-forge python=3.12 "$@"
}

install agents openai=2.29.0 anthropic=1.4.0 openai-agents=0.10.5
install langgraph langgraph=1.1.3 langchain-openai=1.1.11
