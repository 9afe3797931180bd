import { MANAGED_LABEL } from '../../api/markers.ts';
import { mayHaveCrd } from '../../api/object.ts';
import type { Resource } from '../../kube/resource.ts';
import { Watch, type WatchSink } from '../../kube/watch.ts';
import { STARTING } from '../model/known.ts';
import { isPatchTable } from '../model/patches.ts';
import type { ManagedKind } from '../model/rows.ts';
import { type ObserverContext, stateOf } from './context.ts';
import { Stops } from './stops.ts';

/** Watches the objects with our label, for each kind for as long as the model has it. All configs share the watch. */
export function watchManagedKinds(context: ObserverContext): void {
  const { model } = context;
  const stops = new Stops<ManagedKind>(context.signal);
  model.events.on('kindAdded', (kind) => {
    if (isPatchTable(kind)) return;
    const signal = stops.begin(kind);
    for (const namespace of kind.watches.keys()) watchKind({ ...context, signal }, kind, namespace);
  });
  model.events.on('kindDropped', (kind) => stops.end(kind));
  // A watch carries on when its CRD is replaced at once by one of another scope, so only a request shows that.
  model.events.on('kindNotServed', (kind, asked) => {
    if (!mayHaveCrd(asked)) return;
    context.discovery.refresh(asked).then(
      (resource) => model.kinds.noteScope(kind, resource),
      () => undefined,
    );
  });
}

/** `namespace` is empty for the whole cluster. */
function watchKind(context: ObserverContext, kind: ManagedKind, namespace: string): void {
  const { model, client, discovery, signal } = context;
  const { kinds, objects } = model;
  const resolve = async (stale: Resource | undefined): Promise<Resource> => {
    if (stale) discovery.forget(stale);
    const resource = await discovery.resolveAnyVersion(kind.resource);
    kinds.setResource(kind, resource);
    for (const other of resource.namespaced ? model.settings.scope.namespaces : []) {
      if (kind.watches.has(other)) continue;
      kinds.setWatch(kind, other, STARTING);
      watchKind(context, kind, other);
    }
    return resource;
  };
  let listBegan = 0;
  const sink: WatchSink = {
    listStarted: (): void => {
      listBegan = objects.listBegan(kind);
    },
    put: (object, isListed) => objects.seen(kind, object, isListed ? listBegan : undefined),
    remove: (object) => objects.left(kind, object),
    listEnded: () => objects.listEnded(kind, namespace, listBegan),
    stateChanged: () => kinds.setWatch(kind, namespace, stateOf(watch)),
  };
  const watch: Watch = new Watch(client, { resolve, namespace, labelSelector: `${MANAGED_LABEL}=true` }, sink, signal);
}
