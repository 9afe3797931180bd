/** What is copied from one release of Kubernetes, such as its kinds, fields and answers, is checked against that one only. */
export const IS_PINNED_RELEASE: boolean = !process.env.NCO_TEST_KUBERNETES;
