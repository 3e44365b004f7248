// Loaded before the page is drawn, so that it does not flash. A cookie, because each start has another port.
document.documentElement.dataset.theme = document.cookie.match(/\blearnt-theme=(light|dark)/)?.[1] ?? ""
