on: pull_request
permissions:
  contents: read
jobs:
  performance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/prof/scripts/action@REF
        with:
          tarball: ${{ vars.PROF_TARBALL }}
          build: make CFLAGS='-O2 -g'
          run: ./bench
