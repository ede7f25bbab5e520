const project = (name) => ({
  displayName: name,
  roots: [`<rootDir>/test/${name}`],
  testMatch: ['**/*.test.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022', transform: { useDefineForClassFields: false } } }] },
  transformIgnorePatterns: ['/node_modules/', '/dist/'],
});

module.exports = {
  // Unit tests need Node alone. System tests run the real tools, which `test/tools/install` provides.
  // Slow tests are system tests that would take `npm test` past a quarter of an hour.
  projects: [project('unit'), project('system'), project('slow')],
  // More than the cores: many system tests mostly wait, for a provider's next poll or for a host to boot.
  maxWorkers: 4,
  testSequencer: './test/support/sequencer.mjs',
  testTimeout: 600_000,
};
