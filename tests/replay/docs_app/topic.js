import { h, ref, watchEffect } from "vue";
import { RouterLink } from "vue-router";

export default {
  props: ["n"],
  setup(props) {
    const topic = ref(null);
    watchEffect(async () => {
      topic.value = await (await fetch(`/topics/${props.n}.json?fields%5B%5D=a%2Cb`)).json();
      document.title = topic.value.title;
    });
    return () =>
      topic.value &&
      h("article", [
        h("h1", topic.value.title),
        h("img", { src: `/figures/${props.n}.svg`, width: 200 }),
        h("p", topic.value.text),
        h(RouterLink, { to: "/" }, () => "Contents"),
      ]);
  },
};
