import type { Budget } from '../../limits.ts';
import { derived, joinStrs, textOf } from '../values/str.ts';
import { Dict, fail } from '../values/value.ts';
import { coerce, define, type Functions } from './define.ts';
import { percentEncode } from './web-escapes.ts';

// The platform's URL class follows WHATWG, which rewrites hosts, ports and paths and refuses relative references.
const URL_PARTS = /^(?:([a-z][a-z\d+.-]*):)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;
const HOST = /^(?:\[([^\]]*)\]|([\w.~!$&'()*+,;=<>"%\x80-\xff-]*))(?::\d*)?$/;
const JOINED_PARTS = ['scheme', 'userinfo', 'host', 'path', 'query', 'opaque', 'fragment'] as const;

const UNSAFE = {
  userinfo: /[^\w.~$&+,;=-]/g,
  host: /[^\w.~!$&'()*+,;=:[\]<>"-]/g,
  path: /[^\w.~$&+,/:;=@-]/g,
  fragment: /[^\w.~$&+,/:;=?@!()*-]/g,
};

function percentDecode(text: string): string {
  return text.replace(/%([\da-f]{2})?/gi, (_, code?: string) => {
    return String.fromCharCode(Number.parseInt(code ?? fail('invalid URL escape'), 16));
  });
}

function normalUserinfo(userinfo: string, budget: Budget): string {
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(userinfo)) fail('invalid userinfo');
  const colon = userinfo.indexOf(':');
  const parts = colon < 0 ? [userinfo] : [userinfo.slice(0, colon), userinfo.slice(colon + 1)];
  return parts.map((part) => percentEncode(percentDecode(part), UNSAFE.userinfo, budget)).join(':');
}

function parse(url: string, budget: Budget): Record<string, string> {
  const [, scheme = '', rest = '', query = '', fragment = ''] = URL_PARTS.exec(url) ?? [];
  if (/^[^#]*?[^ -~\x80-\xff]/.test(url)) fail('invalid control character in URL');
  if (scheme === '' && /^[^/:]*:/.test(rest)) fail('missing protocol scheme');
  const opaque = scheme !== '' && !rest.startsWith('/') ? rest : '';
  const hasAuthority = rest.startsWith('//') && (scheme !== '' || !rest.startsWith('///'));
  const [, authority = '', path = ''] = hasAuthority
    ? (/^..([^/]*)(.*)$/s.exec(rest) ?? [])
    : ['', '', opaque ? '' : rest];
  const at = authority.lastIndexOf('@');
  const [host, literal, hostname = literal ?? ''] = HOST.exec(authority.slice(at + 1)) ?? fail('invalid host or port');
  return {
    scheme: scheme.toLowerCase(),
    userinfo: normalUserinfo(authority.slice(0, Math.max(at, 0)), budget),
    host: percentDecode(host),
    hostname: percentDecode(hostname),
    path: percentDecode(path),
    query,
    opaque,
    fragment: percentDecode(fragment),
  };
}

function join(parts: readonly string[], budget: Budget): string {
  const [scheme, userinfo, host = '', rawPath = '', query, opaque, fragment] = parts;
  const path = rawPath === '*' ? rawPath : percentEncode(rawPath, UNSAFE.path, budget);
  let url = scheme ? `${scheme}:` : '';
  if (opaque) url += opaque;
  else {
    if (host || userinfo || (scheme && path)) url += '//';
    if (userinfo) url += `${normalUserinfo(userinfo, budget)}@`;
    url += percentEncode(host, UNSAFE.host, budget);
    if (host && path && !path.startsWith('/')) url += '/';
    url += url === '' && /^[^/:]*:/.test(path) ? `./${path}` : path;
  }
  return url + (query ? `?${query}` : '') + (fragment ? `#${percentEncode(fragment, UNSAFE.fragment, budget)}` : '');
}

export const URLS: Functions = {
  urlParse: define(['string'], (url, { budget }) => {
    budget.spend(30 + url.length);
    return Dict.of(Object.entries(parse(url, budget)));
  }),
  urlJoin: define(['dict'], (dict, { budget }) => {
    const parts = JOINED_PARTS.map((name) => coerce(dict.get(name) ?? '', 'str'));
    const all = joinStrs(parts, '', budget);
    budget.spend(30 + textOf(all).length);
    return derived(all, join(parts.map(textOf), budget));
  }),
};
