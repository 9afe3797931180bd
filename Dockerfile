ARG NODE_IMAGE=docker.io/library/node:24-slim

# The build gives only JavaScript, and the last stage runs nothing, so no architecture needs an emulator.
FROM --platform=$BUILDPLATFORM ${NODE_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json LICENSE ./
COPY scripts scripts
COPY src src
# The modes must not depend on the umask of the checkout, as any UID has to read these files.
RUN npm run build && mkdir /app && cp -r dist package.json LICENSE /app && chmod -R a+rX /app
RUN mkdir -m 755 /commands && ln -s /app/dist/nco.js /commands/nco

# dist/ holds the libraries too, so the image needs no node_modules.
FROM ${NODE_IMAGE}
LABEL org.opencontainers.image.title=namespace-config-operator org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /app /app
COPY --from=build /commands/ /usr/local/bin/
ENV NODE_ENV=production
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["node", "/app/dist/nco.js"]
CMD ["run"]
