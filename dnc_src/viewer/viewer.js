// Node names enter the page only through textContent, so they stay text.
(() => {
  const READ = "#0072B2", WRITTEN = "#D55E00", ANSWER = "#009E73", QUERY = "#F0E442", USAGE = "#555";
  const WIDTH = 360, HEIGHT = 320, MARGIN = 40;

  function add(parent, tag, attributes = {}, text = "") {
    const inSvg = tag === "svg" || parent instanceof SVGElement;
    const element = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    set(element, attributes).textContent = text;
    return parent.appendChild(element);
  }

  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  // Returns the function that shows a step.
  function panel(parent, nodes, episode) {
    const place = (node) => nodes[node].at.map((x, axis) => MARGIN + x * ([WIDTH, HEIGHT][axis] - 2 * MARGIN));
    const caption = add(parent, "div", { class: "caption" });
    add(caption, "b", {}, episode.title);
    const status = add(caption, "div", { class: "status" });
    const picture = add(parent, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "the graph" });
    const lines = (edges, look) =>
      edges.map((edge) => {
        const [[x1, y1], [x2, y2]] = edge.includes(null) ? [[0, 0], [0, 0]] : edge.map(place);
        return add(picture, "line", { x1, y1, x2, y2, ...look });
      });
    const named = lines(episode.answer, { stroke: ANSWER, "stroke-width": 13 });
    const edges = lines(episode.shown, { stroke: "#bbb" });
    const written = lines(episode.shown, { stroke: WRITTEN, "stroke-width": 8 });
    const read = lines(episode.shown, { stroke: READ, class: "read" });
    const dots = nodes.map((node, number) => {
      const [x, y] = place(number);
      add(picture, "text", { x, y: y - 8, "font-size": nodes.length < 30 ? 11 : 8 }, node.name);
      return add(picture, "circle", { cx: x, cy: y, r: 4.5, stroke: "#444" });
    });
    const cells = episode.usage[0].length;
    const strip = add(parent, "svg", { viewBox: `0 0 ${cells} 100`, preserveAspectRatio: "none" });
    strip.style = "height: 36px; background: #eee";
    const usage = add(strip, "path", { fill: USAGE });
    const usageCaption = add(parent, "div");

    return (wanted) => {
      const last = episode.phases.length - 1, step = Math.min(wanted, last), phase = episode.phases[step];
      const answered = step - episode.phases.indexOf("answer") + 1;
      const verdict = episode.correct ? "done, and right" : "done, but wrong";
      status.textContent = step === last ? verdict : `${phase}, step ${step - episode.phases.indexOf(phase) + 1}`;
      edges.forEach((line, i) => set(line, { opacity: i <= step ? 1 : 0.15 }));
      written.forEach((line, i) => set(line, { opacity: episode.written[step][i] / 100 }));
      read.forEach((line, i) => {
        const strength = Math.sqrt(episode.read[step][i] / 100); // so that a read spread over many edges still shows
        set(line, { opacity: Math.min(1, 1.6 * strength), "stroke-width": 1 + 6 * strength });
      });
      named.forEach((line, i) => set(line, { opacity: i < answered && !episode.answer[i].includes(null) ? 0.45 : 0 }));
      const asked = phase === "description" ? [] : episode.query;
      dots.forEach((dot, node) => set(dot, asked.includes(node) ? { fill: QUERY, r: 7 } : { fill: "white", r: 4.5 }));
      set(usage, { d: episode.usage[step].map((used, cell) => `M${cell} 100h1v${-used}h-1z`).join("") });
      const total = episode.usage[step].reduce((sum, used) => sum + used / 100, 0);
      usageCaption.textContent = `usage of each cell: ${total.toFixed(0)} of ${cells} in all`;
    };
  }

  for (const root of document.querySelectorAll(".dnc-viewer:empty")) {
    const { nodes, episodes } = JSON.parse(root.dataset.episodes);
    const last = Math.max(...episodes.map((episode) => episode.phases.length)) - 1;
    const controls = add(root, "div", { class: "controls" });
    const button = add(controls, "button", { type: "button" }, "Play");
    const start = Math.min(last, episodes[0].shown.length + 3);
    const slider = add(controls, "input", { type: "range", min: 0, max: last, value: start, "aria-label": "time step" });
    const clock = add(controls, "output");
    const row = add(root, "div", { class: "episodes" });
    const panels = episodes.map((episode) => panel(add(row, "div"), nodes, episode));
    const key = add(root, "div", { class: "key" });
    const meanings = { read: READ, written: WRITTEN, answered: ANSWER, "source and target": QUERY };
    for (const [meaning, colour] of Object.entries(meanings)) add(key, "span", {}, meaning).style.borderColor = colour;

    let timer = null;
    const show = () => {
      clock.textContent = `step ${slider.valueAsNumber + 1}`;
      panels.forEach((showStep) => showStep(slider.valueAsNumber));
    };
    const pause = () => {
      clearInterval(timer);
      [timer, button.textContent] = [null, "Play"];
    };
    slider.oninput = () => (pause(), show());
    button.onclick = () => {
      if (timer) return pause();
      if (slider.valueAsNumber === last) slider.value = 0;
      button.textContent = "Pause";
      timer = setInterval(() => (slider.valueAsNumber < last ? (slider.stepUp(), show()) : pause()), 350);
    };
    show();
  }
})();
