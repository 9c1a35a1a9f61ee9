import { configureGlobal } from "fast-check";

// Every run tries the same cases. `SEED=N npm run test:unit` tries others.
configureGlobal({ seed: Number(process.env.SEED ?? 1) });
