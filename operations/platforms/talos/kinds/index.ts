import type { Kind } from '../../../review/kind';
import { kubeconfig } from './cluster-kubeconfig';
import { schematic } from './image-factory-schematic';
import { bootstrap } from './machine-bootstrap';
import { configuration } from './machine-configuration-apply';
import { secrets } from './machine-secrets';

export const kinds: readonly Kind[] = [secrets, configuration, bootstrap, kubeconfig, schematic];
