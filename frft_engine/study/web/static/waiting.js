// Waiting, for the participant's pages and the owner's. All of it works on iOS 15.
"use strict";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const once = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

// A response with all of its content, or an error once the time is up.
async function fetchWithin(ms, url, options = {}) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), ms);
  try {
    const response = await fetch(url, { ...options, signal: controller.signal });
    return { ok: response.ok, status: response.status, content: await response.blob() };
  } finally {
    clearTimeout(timer);
  }
}
