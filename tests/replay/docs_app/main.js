// A manual with hash routes. Its contents come by POST, and its topic view is loaded on demand.
import { createApp, h, ref } from "vue";
import { createRouter, createWebHashHistory, RouterLink, RouterView } from "vue-router";
import "./style.css";

const titles = ref([]);
fetch("/search", {
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify({ query: "{ topics(first: 40) { title } }", variables: { draft: false } }),
})
  .then((reply) => reply.json())
  .then((found) => (titles.value = found));

const link = (title, n) => h("li", h(RouterLink, { to: `/topic/${n}` }, () => title));
const Contents = { render: () => h("main", [h("h1", "Contents"), h("ul", titles.value.map(link))]) };
const routes = [
  { path: "/", component: Contents },
  { path: "/topic/:n", component: () => import("./topic.js"), props: true },
];
createApp({ render: () => h(RouterView) })
  .use(createRouter({ history: createWebHashHistory(), routes }))
  .mount("#app");
