type Attributes = Readonly<Record<string, string | number | boolean>>;
export type ChildContent = Node | string | undefined | readonly (Node | string)[];

/** Throws if no element of `type` matches `selector`. */
export function getElement<Type extends Element>(selector: string, type: new () => Type): Type {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`No ${type.name} matches the selector "${selector}".`);
  return element;
}

export const chartElement = getElement("#chart", SVGSVGElement);

export function setAttributes(element: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}

/** Strings in `children` become text nodes, so ledger content is never parsed as markup. */
function populateElement(element: Element, attributes: Attributes, children: readonly ChildContent[]): Element {
  setAttributes(element, attributes);
  element.append(...children.flat().filter((child) => child !== undefined));
  return element;
}

export function createHtml(tag: string, attributes: Attributes, ...children: ChildContent[]): Element {
  return populateElement(document.createElement(tag), attributes, children);
}

export function createSvg(tag: string, attributes: Attributes, ...children: ChildContent[]): Element {
  return populateElement(document.createElementNS(chartElement.namespaceURI, tag), attributes, children);
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}
