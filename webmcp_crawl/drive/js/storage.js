// This origin's local and session storage. Given an earlier copy, it puts that back first.
(copy) =>
  [localStorage, sessionStorage].map((storage, which) => {
    if (copy?.[which][0] === origin) {
      storage.clear();
      for (const [key, value] of copy[which][1]) storage.setItem(key, value);
    }
    return [origin, Array.from({ length: storage.length }, (_, at) => [storage.key(at), storage.getItem(storage.key(at))])];
  })
