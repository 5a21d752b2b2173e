// `crypto.randomUUID` is missing from a page that is served over plain HTTP.
export const newId = (): string => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
