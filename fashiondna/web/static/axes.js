// Naming an axis's ends, for the map and the article's page.
import { stylesheet } from "./ui.js";

stylesheet("axes.css");

const named = (conditions) => conditions.map(([, value]) => value).join(", ");

export const ends = (axis) => [named(axis.from) || `not ${named(axis.to)}`, named(axis.to)];
