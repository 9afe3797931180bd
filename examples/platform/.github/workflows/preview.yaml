# Tests each pull request, and says what merging it would do. It needs no cluster.
name: Preview

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  preview:
    runs-on: ubuntu-24.04
    steps:
      # This is the pull request merged into its base branch, whose tip is then the first parent.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: '24'
      - name: Install nco
        env:
          NCO_REPOSITORY: ${{ vars.NCO_REPOSITORY }}
        run: npm install --no-save "git+$NCO_REPOSITORY"
      - name: Check
        run: |
          npx --no nco render --strict -f cluster > /dev/null
          npx --no nco test --strict tests
      - name: Preview
        # The exit code 1 only says that something would change.
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^
          npx --no nco diff --base "$RUNNER_TEMP/base/cluster" -f cluster -o markdown > preview.md || test $? = 1
          cat preview.md >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # A fork's token may not comment. Its preview is in the job's summary.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          if [ "$(wc -c < preview.md)" -gt 65000 ]; then
            printf '%s\n\nThe rest is too long for a comment, and is in the summary of the job.\n' "$(head -n 1 preview.md)" > preview.md
          fi
          gh pr comment "$PULL_REQUEST" --body-file preview.md
