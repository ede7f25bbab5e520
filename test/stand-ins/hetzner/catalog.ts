// What Hetzner sells. This is kept apart from the table in config/hetzner/, so that a mistake there is not repeated here.

const place = (id: number, name: string, network_zone: string, city: string, country: string) => ({
  id,
  name,
  network_zone,
  city,
  country,
  description: city,
  latitude: 0,
  longitude: 0,
});

export const locations = [
  place(1, 'fsn1', 'eu-central', 'Falkenstein', 'DE'),
  place(2, 'nbg1', 'eu-central', 'Nuremberg', 'DE'),
  place(3, 'hel1', 'eu-central', 'Helsinki', 'FI'),
  place(4, 'ash', 'us-east', 'Ashburn, VA', 'US'),
  place(5, 'hil', 'us-west', 'Hillsboro, OR', 'US'),
  place(6, 'sin', 'ap-southeast', 'Singapore', 'SG'),
];

const EUROPE = ['fsn1', 'nbg1', 'hel1'];
const SOLD: [string, number, number, number, string[]][] = [
  ['cx23', 2, 4, 40, EUROPE],
  ['cx33', 4, 8, 80, EUROPE],
  ['cx43', 8, 16, 160, EUROPE],
  ['cax11', 2, 4, 40, EUROPE],
  ['cax21', 4, 8, 80, EUROPE],
  ['cpx11', 2, 2, 40, ['ash', 'hil']],
  ['cpx21', 3, 4, 80, ['ash', 'hil']],
  ['cpx22', 2, 4, 80, [...EUROPE, 'sin']],
  ['cpx32', 4, 8, 160, [...EUROPE, 'sin']],
  ['cpx42', 8, 16, 320, [...EUROPE, 'sin']],
  ['ccx13', 2, 8, 80, locations.map(({ name }) => name)],
];

export const serverTypes = () =>
  SOLD.map(([name, cores, memory, disk, where], index) => ({
    id: 100 + index,
    name,
    description: name.toUpperCase(),
    cores,
    memory,
    disk,
    architecture: name.startsWith('cax') ? 'arm' : 'x86',
    cpu_type: name.startsWith('ccx') ? 'dedicated' : 'shared',
    storage_type: 'local',
    deprecated: false,
    deprecation: null,
    prices: [],
    locations: locations
      .filter((location) => where.includes(location.name))
      .map(({ id, name }) => ({ id, name, deprecation: null, available: true, recommended: true })),
  }));

export const loadBalancerTypes = [
  { id: 1, name: 'lb11', max_services: 5, max_targets: 25 },
  { id: 2, name: 'lb21', max_services: 15, max_targets: 75 },
  { id: 3, name: 'lb31', max_services: 30, max_targets: 150 },
].map((type) => ({
  ...type,
  description: type.name.toUpperCase(),
  deprecated: null,
  max_assigned_certificates: 10,
  max_connections: 10_000,
  prices: [],
}));

export const SYSTEM_IMAGES = ['debian-12', 'debian-13', 'ubuntu-24.04'];
