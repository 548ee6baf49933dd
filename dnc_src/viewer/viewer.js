// Node names enter the page only through textContent, so they stay text.
(() => {
  const READ = "#0072B2", WRITTEN = "#D55E00", ANSWER = "#009E73", INVENTED = "#B00020", QUERY = "#AA4499", USAGE = "#555";
  const DOING = {
    description: (step, steps) => `Reading edge ${step} of ${steps}`,
    query: () => "Reading the question",
    planning: (step, steps) => `Planning, step ${step} of ${steps}`,
    answer: (step) => `Answering, edge ${step}`,
  };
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
    add(caption, "div", { class: "words" }, episode.words);
    const status = add(caption, "div", { class: "status" });
    const picture = add(parent, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "the graph" });
    const lines = (edges, look) =>
      edges.map((edge) => {
        const [[x1, y1], [x2, y2]] = edge.includes(null) ? [[0, 0], [0, 0]] : edge.map(place);
        return add(picture, "line", { x1, y1, x2, y2, ...look });
      });
    const named = lines(episode.answer, { stroke: ANSWER, "stroke-width": 13 });
    const invented = { stroke: INVENTED, "stroke-width": 3, "stroke-dasharray": "2 7", class: "invented" };
    named.forEach((line, i) => episode.real[i] || set(line, invented));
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
      const first = episode.phases.indexOf(phase), steps = episode.phases.lastIndexOf(phase) - first + 1;
      status.textContent = step === last ? "Finished" : DOING[phase](step - first + 1, steps);
      edges.forEach((line, i) => set(line, { opacity: i <= step ? 1 : 0.15 }));
      written.forEach((line, i) => set(line, { opacity: episode.written[step][i] / 100 }));
      read.forEach((line, i) => {
        const strength = Math.sqrt(episode.read[step][i] / 100); // so that a read spread over many edges still shows
        set(line, { opacity: Math.min(1, 1.6 * strength), "stroke-width": 1 + 6 * strength });
      });
      named.forEach((line, i) => {
        const given = i < answered && !episode.answer[i].includes(null);
        set(line, { opacity: given ? (episode.real[i] ? 0.45 : 1) : 0 });
      });
      const asked = phase === "description" ? [] : episode.query;
      dots.forEach((dot, node) => set(dot, asked.includes(node) ? { fill: QUERY, r: 7 } : { fill: "white", r: 4.5 }));
      set(usage, { d: episode.usage[step].map((used, cell) => `M${cell} 100h1v${-used}h-1z`).join("") });
      const total = episode.usage[step].reduce((sum, used) => sum + used / 100, 0);
      usageCaption.textContent = `Memory: ${total.toFixed(0)} of ${cells} cells in use`;
    };
  }

  for (const root of document.querySelectorAll(".dnc-viewer:empty")) {
    const { question, nodes, episodes } = JSON.parse(root.dataset.episodes);
    const last = Math.max(...episodes.map((episode) => episode.phases.length)) - 1;
    add(root, "div", { class: "question" }, question);
    const controls = add(root, "div", { class: "controls", "data-lm-suppress-shortcuts": "true" });
    const [back, play, next] = ["Back", "Play", "Step"].map((name) => add(controls, "button", { type: "button" }, name));
    const start = Math.min(last, episodes[0].shown.length + 3);
    const slider = add(controls, "input", { type: "range", min: 0, max: last, value: start, "aria-label": "time step" });
    const row = add(root, "div", { class: "episodes" });
    const panels = episodes.map((episode) => panel(add(row, "div"), nodes, episode));
    const key = add(root, "div", { class: "key" });
    const meanings = { "asked about": QUERY, "being read": READ, "being stored": WRITTEN, "in the answer": ANSWER };
    for (const [meaning, colour] of Object.entries(meanings)) add(key, "span", {}, meaning).style.borderColor = colour;
    add(key, "span", { class: "dotted" }, "in the answer, but no real edge").style.borderColor = INVENTED;

    let timer = null;
    const move = (steps) => {
      slider.valueAsNumber += steps;
      panels.forEach((showStep) => showStep(slider.valueAsNumber));
    };
    const pauseAndMove = (steps) => {
      clearInterval(timer);
      [timer, play.textContent] = [null, "Play"];
      move(steps);
    };
    slider.oninput = () => pauseAndMove(0);
    back.onclick = () => pauseAndMove(-1);
    next.onclick = () => pauseAndMove(1);
    play.onclick = () => {
      if (timer) return pauseAndMove(0);
      if (slider.valueAsNumber === last) move(-last);
      play.textContent = "Pause";
      timer = setInterval(() => (slider.valueAsNumber < last ? move(1) : pauseAndMove(0)), 350);
    };
    // JupyterLab and the site both have their own uses for the arrow keys.
    controls.onkeydown = (event) => {
      const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!steps) return;
      event.preventDefault();
      event.stopPropagation();
      pauseAndMove(steps);
    };
    move(0);
  }
})();
