// Break an equation that is wider than the page. MathJax 3 cannot, so we cut its TeX at the
// weakest joints that make it fit, typeset the pieces, and let them wrap.
(() => {
  // From the weakest joint to the strongest. `gap` joints vanish; the others start the next piece.
  const JOINTS = [
    { pattern: /^\\\\(\[[^\]]*\])?$/, gap: true, name: "rows" },
    { pattern: /^\\q?quad$/, gap: true, name: "clauses" },
    { pattern: /^(=|<|>|\\(leq?|geq?|approx|sim|asymp|to|Longrightarrow|iff|propto))$/ },
    { pattern: /^(\+|-|\\pm)$/ },
    { pattern: /^(\+|-|\\pm|\\times|\\cdot|\\,|\\;|\\sum|\\int|\\frac|\\sqrt)$/, inBrackets: true },
  ];
  const TOKEN = /\\\\(?:\[[^\]]*\])?|\\(?:begin|end)\{[^}]*\}|\\[a-zA-Z]+|\\.|\s+|./gs;
  const ROWS = /^\s*\\begin\{(split|aligned|gathered|align\*?|equation\*?)\}(.*)\\end\{\1\}\s*$/s;
  const HOLDS_NEXT = /^(\\(left|right|[Bb]igg?).*|[(\[=]|\\\{)$/; // so that no line ends on one
  const LEAST_SCALE = 0.8; // of a piece that cannot be cut; smaller is hard to read
  const SLIGHT_SCALE = 0.9; // shrinking this much reads better than a cut inside a term
  const INDENT = 16; // pixels kept free for each piece's margin

  function cut(tex, joint) {
    const pieces = [""];
    let groups = 0;
    let brackets = 0;
    let last = "";
    for (const { 0: token, index } of tex.matchAll(TOKEN)) {
      const isDifferential = /^\\,\s*d/.test(tex.slice(index));
      const isScript = last === "_" || last === "^";
      const isFree = groups === 0 && (joint.gap || joint.inBrackets || brackets <= 0) && !isScript;
      const isJoint = isFree && joint.pattern.test(token) && !HOLDS_NEXT.test(last) && !isDifferential;
      if (isJoint) pieces.push(joint.gap ? "" : `{}${token}`);
      else if (token !== "&" || groups > 0) pieces[pieces.length - 1] += token;
      if (/^(\{|\\left|\\begin.*)$/.test(token)) groups += 1;
      if (/^(\}|\\right|\\end.*)$/.test(token)) groups -= 1;
      if (/^(\(|\[|\\\{)$/.test(token)) brackets += 1;
      if (/^(\)|\]|\\\})$/.test(token)) brackets -= 1;
      if (token.trim()) last = token;
    }
    return pieces.filter((piece) => piece.replaceAll("{}", "").trim());
  }

  const naturalWidth = (container) => container.querySelector("mjx-math").offsetWidth;

  function place(tex, parent, width, level) {
    const style = parent.closest("div.math") ? "\\displaystyle " : "";
    const piece = MathJax.tex2chtml(style + tex, { display: false });
    parent.append(piece);
    MathJax.startup.document.addStyleSheet(); // the glyphs' sizes, which measuring needs
    if (naturalWidth(piece) <= width) return;
    for (const joint of JOINTS.slice(level)) {
      level += 1;
      if (joint.inBrackets && naturalWidth(piece) * SLIGHT_SCALE <= width) break;
      const parts = cut(tex, joint);
      if (parts.length > 1) {
        piece.remove();
        return placeAll(parts, parent, width, level, joint.name);
      }
    }
    piece.style.fontSize = `${100 * Math.max(width / naturalWidth(piece), LEAST_SCALE)}%`;
  }

  function placeAll(parts, parent, width, level, name = "terms") {
    const group = parent.appendChild(document.createElement("span"));
    group.className = `math-${name}`;
    for (const part of parts) place(part, group, width, level);
  }

  function fit(formula, width) {
    const whole = formula.querySelector(":scope > mjx-container");
    if (!whole || width === 0 || formula.dataset.width === `${width}`) return;
    formula.dataset.width = width;
    formula.querySelector(".math-broken")?.remove();
    whole.hidden = false;
    if (whole.scrollWidth <= whole.clientWidth + 1 && naturalWidth(whole) <= width) return;

    const [item] = MathJax.startup.document.getMathItemsWithin(formula);
    let tex = item.math.replace(/\\tag\{([^}]*)\}/g, "\\qquad\\text{($1)}");
    while (ROWS.test(tex)) tex = tex.match(ROWS)[2];
    const broken = document.createElement("span");
    broken.className = "math-broken";
    whole.after(broken);
    whole.hidden = true;
    placeAll(cut(tex, JOINTS[0]), broken, width - INDENT, 1, "rows");
  }

  addEventListener("load", async () => {
    if (!window.MathJax?.startup) return;
    await MathJax.startup.promise;
    await document.fonts.ready;
    const observer = new ResizeObserver((entries) =>
      requestAnimationFrame(() => {
        for (const { target } of entries) {
          const isDisplayed = target.matches(".math");
          const formulas = isDisplayed ? [target] : target.querySelectorAll("span.math");
          formulas.forEach((formula) => fit(formula, target.clientWidth - (isDisplayed ? 0 : INDENT)));
        }
        dispatchEvent(new Event("book-reflowed"));
      }),
    );
    // A table makes room for its own formulas.
    const blocks = document.querySelectorAll("article :is(div.math, p:has(span.math):not(table p))");
    blocks.forEach((block) => observer.observe(block));
  });
})();
