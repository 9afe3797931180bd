interface GroupKinds {
  readonly namespaced?: string;
  readonly cluster?: string;
}

/** Every kind in these groups that Kubernetes 1.34 lists by default. */
export const KUBERNETES_KINDS: Readonly<Record<string, GroupKinds>> = {
  '': {
    namespaced:
      'ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota ' +
      'Secret Service ServiceAccount',
    cluster: 'ComponentStatus Namespace Node PersistentVolume',
  },
  'admissionregistration.k8s.io': {
    cluster:
      'MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ' +
      'ValidatingWebhookConfiguration',
  },
  'apiextensions.k8s.io': { cluster: 'CustomResourceDefinition' },
  'apiregistration.k8s.io': { cluster: 'APIService' },
  apps: { namespaced: 'ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet' },
  autoscaling: { namespaced: 'HorizontalPodAutoscaler' },
  batch: { namespaced: 'CronJob Job' },
  'certificates.k8s.io': { cluster: 'CertificateSigningRequest' },
  'coordination.k8s.io': { namespaced: 'Lease' },
  'discovery.k8s.io': { namespaced: 'EndpointSlice' },
  'events.k8s.io': { namespaced: 'Event' },
  'flowcontrol.apiserver.k8s.io': { cluster: 'FlowSchema PriorityLevelConfiguration' },
  'networking.k8s.io': { namespaced: 'Ingress NetworkPolicy', cluster: 'IngressClass IPAddress ServiceCIDR' },
  'node.k8s.io': { cluster: 'RuntimeClass' },
  policy: { namespaced: 'PodDisruptionBudget' },
  'rbac.authorization.k8s.io': { namespaced: 'Role RoleBinding', cluster: 'ClusterRole ClusterRoleBinding' },
  'resource.k8s.io': { namespaced: 'ResourceClaim ResourceClaimTemplate', cluster: 'DeviceClass ResourceSlice' },
  'scheduling.k8s.io': { cluster: 'PriorityClass' },
  'storage.k8s.io': {
    namespaced: 'CSIStorageCapacity',
    cluster: 'CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass',
  },
};

/** Some kinds of OpenShift and of add-ons that templates often render. */
export const ADD_ON_KINDS: Readonly<Record<string, GroupKinds>> = {
  'apps.openshift.io': { namespaced: 'DeploymentConfig' },
  'argoproj.io': { namespaced: 'Application ApplicationSet AppProject' },
  'authorization.openshift.io': {
    namespaced: 'Role RoleBinding RoleBindingRestriction',
    cluster: 'ClusterRole ClusterRoleBinding',
  },
  'build.openshift.io': { namespaced: 'BuildConfig' },
  'cert-manager.io': { namespaced: 'Certificate Issuer', cluster: 'ClusterIssuer' },
  'config.openshift.io': { cluster: 'ClusterVersion DNS Infrastructure Ingress Network Proxy' },
  'external-secrets.io': { namespaced: 'ExternalSecret SecretStore', cluster: 'ClusterSecretStore' },
  'gateway.networking.k8s.io': { namespaced: 'Gateway HTTPRoute ReferenceGrant', cluster: 'GatewayClass' },
  'image.openshift.io': { namespaced: 'ImageStream ImageStreamTag' },
  'k8s.ovn.org': { namespaced: 'EgressFirewall', cluster: 'EgressIP' },
  'monitoring.coreos.com': { namespaced: 'AlertmanagerConfig PodMonitor PrometheusRule ServiceMonitor' },
  'network.openshift.io': { namespaced: 'EgressNetworkPolicy', cluster: 'NetNamespace' },
  'operators.coreos.com': { namespaced: 'OperatorGroup Subscription' },
  'project.openshift.io': { cluster: 'Project ProjectRequest' },
  'quota.openshift.io': { cluster: 'ClusterResourceQuota' },
  'redhatcop.redhat.io': { cluster: 'GroupConfig NamespaceConfig ObjectConfig UserConfig' },
  'route.openshift.io': { namespaced: 'Route' },
  'security.openshift.io': { cluster: 'SecurityContextConstraints' },
  'template.openshift.io': { namespaced: 'Template TemplateInstance' },
  'user.openshift.io': { cluster: 'Group Identity User UserIdentityMapping' },
};
