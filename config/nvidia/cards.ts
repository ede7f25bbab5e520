/** NVIDIA's architectures, oldest first. */
export const GENERATIONS = [
  'kepler',
  'maxwell',
  'pascal',
  'volta',
  'turing',
  'ampere',
  'ada',
  'hopper',
  'blackwell',
] as const;
export type Generation = (typeof GENERATIONS)[number];

export interface CardModel {
  readonly name: string;
  readonly generation: Generation;
  /** Nominal. Where one id was sold in two sizes, the smaller. */
  readonly vramMb: number;
}

/** Device ids under vendor 10de, name, and memory in GiB. */
const TABLE: Record<Generation, readonly (readonly [string, string, number])[]> = {
  kepler: [['102d', 'Tesla K80', 12]],
  maxwell: [
    ['13f1', 'Quadro M4000', 8],
    ['1430', 'Quadro M2000', 4],
    ['17fd', 'Tesla M40', 12],
  ],
  pascal: [
    ['1cb3', 'Quadro P400', 2],
    ['1c30', 'Quadro P2000', 5],
    ['1bb1', 'Quadro P4000', 8],
    ['1bb3', 'Tesla P4', 8],
    ['1b38', 'Tesla P40', 24],
    ['15f8', 'Tesla P100', 16],
    ['1c03', 'GTX 1060 6GB', 6],
    ['1b81', 'GTX 1070', 8],
    ['1b06', 'GTX 1080 Ti', 11],
  ],
  volta: [
    ['1db4', 'Tesla V100 16GB', 16],
    ['1db6', 'Tesla V100 32GB', 32],
  ],
  turing: [
    ['1eb8', 'Tesla T4', 16],
    ['21c4', 'GTX 1660 SUPER', 6],
    ['1e04 1e07', 'RTX 2080 Ti', 11],
  ],
  ampere: [
    ['2503 2504 2487', 'RTX 3060', 12],
    ['2484', 'RTX 3070', 8],
    ['2206', 'RTX 3080', 10],
    ['2204', 'RTX 3090', 24],
    ['2531', 'RTX A2000', 6],
    ['2571', 'RTX A2000 12GB', 12],
    ['24b0', 'RTX A4000', 16],
    ['2230', 'RTX A6000', 48],
  ],
  ada: [
    ['2803', 'RTX 4060 Ti', 8],
    ['2805', 'RTX 4060 Ti 16GB', 16],
    ['2786', 'RTX 4070', 12],
    ['2684', 'RTX 4090', 24],
    ['27b0', 'RTX 4000 SFF Ada', 20],
    ['27b8', 'L4', 24],
  ],
  hopper: [],
  blackwell: [
    ['2d04', 'RTX 5060 Ti', 8],
    ['2c05', 'RTX 5070 Ti', 16],
    ['2b85', 'RTX 5090', 32],
  ],
};

/** By PCI id, such as `10de:13f1`. */
const KNOWN_CARDS: ReadonlyMap<string, CardModel> = new Map(
  GENERATIONS.flatMap((generation) =>
    TABLE[generation].flatMap(([ids, name, gib]) =>
      ids.split(' ').map((id) => [`10de:${id}`, { name, generation, vramMb: gib * 1024 }] as const),
    ),
  ),
);

export const isNvidia = (id: string): boolean => id.toLowerCase().startsWith('10de:');

/** A card's later functions are its audio and USB. */
export function isNvidiaGpu({ id, path }: { readonly id: string; readonly path: string }): boolean {
  return isNvidia(id) && !/\.[1-7]$/.test(path);
}

/** What a PCI mapping says about its card. */
export interface DeclaredCard {
  readonly id: string;
  readonly generation?: Generation | undefined;
  readonly vramMb?: number | undefined;
}

export interface CardDescription {
  /** The model's name, or the PCI id of a card that the table lacks. */
  readonly name: string;
  readonly generation: Generation | undefined;
  readonly vramMb: number | undefined;
}

/** The mapping's own words win over the table. */
export function describeCard(card: DeclaredCard): CardDescription {
  const known = KNOWN_CARDS.get(card.id.toLowerCase());
  return {
    name: known?.name ?? card.id,
    generation: card.generation ?? known?.generation,
    vramMb: card.vramMb ?? known?.vramMb,
  };
}
