name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      PLATFORMS: linux/amd64,linux/arm64,linux/ppc64le,linux/s390x
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: '24'
          package-manager-cache: false
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: docker/setup-buildx-action@v3

      # A registry takes no capitals, and an owner's name may have them.
      - name: Name what is published
        run: |
          registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}
          {
            echo "IMAGE=$registry/namespace-config-operator"
            echo "CHARTS=oci://$registry/charts"
            echo "VERSION=${GITHUB_REF_NAME#v}"
            echo "SOURCE=org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
            echo "STAGE=$RUNNER_TEMP/release"
          } >> "$GITHUB_ENV"

      - name: Pack the chart, the bundle and the npm package
        run: .github/stage-release "$VERSION" "$IMAGE" "$STAGE"

      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"

      - name: Publish the image
        run: docker buildx build --push --platform "$PLATFORMS" --label "$SOURCE" --tag "$IMAGE:$VERSION" .

      - name: Publish the OLM bundle
        run: >-
          docker buildx build --push --platform "$PLATFORMS" --provenance=false --label "$SOURCE"
          --tag "$IMAGE-bundle:$VERSION" --file "$STAGE/bundle/bundle.Dockerfile" "$STAGE/bundle"

      - name: Publish the chart
        run: helm push "$STAGE/namespace-config-operator-chart-$VERSION.tgz" "$CHARTS"

      - name: Publish the release, with the npm package and the chart
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file "$STAGE/notes.md" "$STAGE"/*.tgz
