() => [location.origin, Object.entries(sessionStorage)]
