import { describeAsRoot, Network } from '../support/network';
import { ROOT } from '../support/tools';

describeAsRoot("the roles' Python", () => {
  let net: Network;
  beforeAll(async () => (net = await Network.create()));
  afterAll(() => net.close());

  test('passes its unit tests, in test/python', async () => {
    const { all } = await net.run('pytest', ['test/python'], { cwd: ROOT });
    expect(all).toMatch(/^[1-9]\d* passed in /m);
  });
});
